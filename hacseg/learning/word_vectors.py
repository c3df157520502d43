"""A model's vocabulary, and its words' topic vectors from a multilingual sentence encoder."""

from collections import Counter

import numpy as np

from hacseg.errors import HacsegError, import_extra
from hacseg.learning.labelled import Collections, Name
from hacseg.structure.learned.embeddings import TOPIC_WIDTH
from hacseg.text.idf import Idf

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_MOST_WORDS = 65_000
_WORDS_AT_ONCE = 512


def ranked_words(collections: Collections, shares: dict[Name, float]) -> list[str]:
    """Words by the share of training documents that hold them. Those met once count for less."""
    scores: Counter[str] = Counter()
    for name, documents in collections.items():
        table = Idf.fit((document.units for document in documents), language="und").table()
        weight = shares[name] / len(documents)
        for word, count in zip(
            table["word"].to_pylist(), table["document_count"].to_pylist(), strict=True
        ):
            scores[word] += weight * (count - 0.7)  # type: ignore[assignment]
    return [word for word, _ in scores.most_common(_MOST_WORDS)]


def topic_vectors(words: list[str]) -> np.ndarray:
    """The main axes of the words' encodings. Common words are shortened, much as IDF would."""
    encoded = encode_words(words)
    ranks = np.arange(1, len(words) + 1)[:, None]
    weights = 1 / np.sqrt(ranks + 200)
    encoded -= (encoded * weights).sum(axis=0) / weights.sum()
    variances, axes = np.linalg.eigh((encoded * weights).T @ encoded)
    vectors = encoded @ axes[:, -TOPIC_WIDTH:] / np.maximum(variances[-TOPIC_WIDTH:], 1e-6) ** 0.25
    lengths = np.minimum(np.log(ranks + 20) / np.log(2000), 1) ** 2
    return vectors * lengths / (2 * np.sqrt(np.mean(vectors**2)))


def encode_words(words: list[str]) -> np.ndarray:
    """Each word's encoding, of length 1."""
    torch, transformers = import_extra("torch", "train"), import_extra("transformers", "train")
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODER)
        encoder = transformers.AutoModel.from_pretrained(ENCODER).eval()
        if torch.cpu._is_avx512_bf16_supported():
            encoder = encoder.to(torch.bfloat16)
    except OSError as error:
        raise HacsegError(f"new word vectors need {ENCODER} from Hugging Face") from error
    pieces = tokenizer(words)["input_ids"]
    lengths = np.array([len(word) for word in pieces])
    encoded = np.empty((len(words), encoder.config.hidden_size), np.float32)
    for length in np.unique(lengths):
        alike = np.flatnonzero(lengths == length)
        for batch in np.array_split(alike, 1 + len(alike) // _WORDS_AT_ONCE):
            with torch.inference_mode():
                states = encoder(torch.tensor([pieces[word] for word in batch])).last_hidden_state
            encoded[batch] = states.float().mean(dim=1).numpy()
    return encoded / np.linalg.norm(encoded, axis=1, keepdims=True)
