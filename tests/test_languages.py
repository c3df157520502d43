import unicodedata

import pyarrow as pa
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from nltk.stem import PorterStemmer

import hacseg
from hacseg import Idf
from hacseg.text.stemming import stems_of

# Each text is about bees, and its last item is one of its function words.
TEXTS = {
    "en": ("The bees fly out in the morning, and they do not come back until it is dark.", "the"),
    "de": ("Die Bienen fliegen am Morgen aus, und sie kommen erst mit der Nacht zurück.", "die"),
    "fr": ("Les abeilles sortent le matin, et elles ne rentrent pas avant la nuit.", "les"),
    "es": ("Las abejas salen por la mañana y no vuelven hasta que es de noche.", "las"),
    "pl": ("Pszczoły wylatują rano i nie wracają do ula, dopóki nie jest już ciemno.", "nie"),
    "tr": ("Arılar sabah çıkar ve hava kararana kadar bir daha bu kovan için dönmez.", "için"),
    "ru": ("Пчёлы вылетают утром, и они не вернутся, если это только ещё не вечер.", "если"),
    "uk": ("Бджоли вилітають вранці, і вони не повернуться, якщо це ще не вечір.", "якщо"),
    "ar": ("يخرج النحل من الخلية في الصباح ولا يعود إلى الخلية إلا بعد أن يحل الظلام.", "إلى"),
    "hi": ("मधुमक्खियाँ सुबह छत्ते से निकलती हैं और शाम को ही छत्ते में लौटती हैं।", "हैं"),
    "ko": ("꿀벌은 아침에 벌집을 떠납니다. 그리고 꿀벌은 저녁에 돌아올 수 있습니다.", "그리고"),
    "ja": ("蜜蜂は朝に巣を出て、暗くなるまで帰ってきません。", "まで"),
    "zh": ("蜜蜂早上飞出蜂巢，它们直到天黑才会回到自己的蜂巢。", "自己"),
}
ALL = [text for text, _ in TEXTS.values()]


def languages_of(texts, language="auto"):
    return hacseg.segment_batch(texts, language=language).documents["language"].to_pylist()


def test_each_document_gets_its_own_language():
    assert languages_of(ALL) == list(TEXTS)
    assert languages_of([(text + "\n\n") * 300 for text in ALL]) == list(TEXTS)
    assert languages_of([text.upper() for text in ALL[:4]]) == list(TEXTS)[:4]


def test_counting_detects_the_same_languages():
    assert sorted(Idf.fit(ALL, language="auto").languages) == sorted(TEXTS)


def test_too_little_evidence_means_english():
    texts = ["12345 + 678", "Häuser", "α β γ", "Las Vegas, Nevada\n" * 200, "東京 is big."]
    assert set(languages_of(texts)) == {"en"}


def test_a_given_language_wins():
    assert languages_of(ALL[:2], "French") == ["fr", "fr"]
    rows = pa.table({"text": [ALL[1]] * 3, "language": ["nl", None, "auto"]})
    assert languages_of(rows) == ["nl", "de", "de"]
    assert languages_of(rows, "sv") == ["nl", "sv", "de"]


@pytest.mark.parametrize("language", TEXTS)
def test_function_words_weigh_little_and_name_nothing(language):
    text, function_word = TEXTS[language]
    assert Idf().of(function_word, language) < 1
    (section,) = hacseg.segment_batch(
        [text * 3], language=language, n_segments=1
    ).outline.to_pylist()
    named = [section["title"], *section["keywords"]]
    assert section["keywords"] and function_word not in [word.lower() for word in named]


@given(
    st.text("aeyykcislbté", max_size=7),
    st.sampled_from(["", "s", "ed", "ing", "ings", "eed", "ies", "ll", "ement", "ational"]),
)
@example("trekk", "ing")
@example("skyy", "ed")
def test_english_stems_are_nltks(start, ending):
    stem = PorterStemmer(PorterStemmer.ORIGINAL_ALGORITHM).stem
    words = ["revved", "a" + start + ending, start + ending + "x", start + ending or "s"]
    assert stems_of(words, "en") == list(map(stem, words))


@pytest.mark.parametrize(
    ("language", "forms"),
    [("pl", "pszczoła pszczoły"), ("tr", "kitap kitaplar"), ("ko", "꿀벌 꿀벌은 꿀벌들에게")],
)
def test_a_words_forms_share_a_stem(language, forms):
    assert len(set(stems_of(forms.split(), language))) == 1


def test_a_table_stored_without_polish_stems_gains_them(tmp_path):
    import pyarrow.parquet as pq

    idf = Idf.fit(["pszczoły"] * 40 + ["miód"] * 20, language="pl")
    table = idf.table()
    pq.write_table(table.set_column(2, "stem", table["word"]), tmp_path / "old.parquet")
    assert Idf.load(tmp_path / "old.parquet").table() == table


def test_an_endless_run_of_marks_is_composed_only_in_part(monkeypatch):
    sizes, normalize = [], unicodedata.normalize
    monkeypatch.setattr(
        unicodedata,
        "normalize",
        lambda form, text: sizes.append(len(text)) or normalize(form, text),
    )
    text = "a" + "\u0301\u0316" * 100_000
    assert hacseg.segment(text).segments[0].text == text and Idf.fit([text, "b"]).documents == 2
    assert 0 < max(sizes) < 2000
