"""Training the weights behind keywords and titles, from the authors' headings."""
