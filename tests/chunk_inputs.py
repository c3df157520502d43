"""Texts and tokenizers for the tests of chunks and retrieval."""

import random
from pathlib import Path

from tokenizers import (
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)

SAMPLES = Path(__file__).parent.parent / "samples" / "corpus"
TEXTS = [path.read_text(encoding="utf-8") for path in sorted(SAMPLES.glob("*.txt"))]
KINDS = ("wordpiece", "bytes", "metaspace")


def long_text(paragraphs, seed=0):
    """Distinct paragraphs of one to nine sentences, whose topic changes now and then."""
    chance = random.Random(seed)
    topics = [[word for word in text.split() if word.isalpha()] for text in TEXTS]

    def sentence(words):
        return " ".join(["The", *chance.choices(words, k=chance.randint(4, 18)), "matter."])

    words, written = topics[0], []
    for _ in range(paragraphs):
        words = chance.choice(topics) if chance.random() < 0.15 else words
        written.append(" ".join(sentence(words) for _ in range(chance.randint(1, 9))))
    return "\n\n".join(written)


def save_tokenizer(kind, path):
    """Train a small tokenizer. Its file truncates and pads, as many published ones do."""
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
    options = {"vocab_size": 900, "special_tokens": special, "show_progress": False}
    if kind == "wordpiece":
        tokenizer = Tokenizer(models.WordPiece(unk_token="[UNK]"))
        tokenizer.normalizer = normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        trainer = trainers.WordPieceTrainer(**options)
    elif kind == "bytes":
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(initial_alphabet=alphabet, **options)
    else:  # as Llama's: a mark before the text, and tokens that may span words
        tokenizer = Tokenizer(models.BPE(unk_token="[UNK]"))
        steps = [normalizers.NFKC(), normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
        tokenizer.normalizer = normalizers.Sequence(steps)
        trainer = trainers.BpeTrainer(**options)
    tokenizer.train_from_iterator([line for text in TEXTS for line in text.split("\n")], trainer)
    tokenizer.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]", special_tokens=[("[CLS]", 2), ("[SEP]", 3)]
    )
    tokenizer.enable_truncation(12)
    tokenizer.enable_padding(length=12)
    tokenizer.save(str(path))
    return str(path)


def token_counter(tokenizer, special=True):
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return lambda text: len(tokenizer.encode(text, add_special_tokens=special).ids)
