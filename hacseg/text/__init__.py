"""From text to units, words, terms and their IDF."""
