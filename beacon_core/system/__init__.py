"""The operating system: files, SQLite connections, loopback sockets and the terminal."""
