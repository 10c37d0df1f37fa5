"""Messages and bags to arrays."""
