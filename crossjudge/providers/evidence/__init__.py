"""Sources of evidence: the user's own files, web pages and search services."""
