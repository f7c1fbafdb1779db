"""Finding a document's numbers, and the stored values that support them."""
