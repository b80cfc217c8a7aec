"""The operating system: atomic files, SQLite connections and loopback sockets."""
