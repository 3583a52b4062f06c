"""lockon in the shapes that other toolkits expect. Each wraps a session, so it finds a lost target again."""
