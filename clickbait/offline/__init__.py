"""Teaching and searching from recordings, with the session that flies."""
