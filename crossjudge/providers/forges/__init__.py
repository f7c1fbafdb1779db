"""GitHub and GitLab: finding a pull request, fetching its change and commenting on it."""
