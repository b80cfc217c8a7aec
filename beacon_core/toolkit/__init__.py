"""What the bundled features are built from, besides `beacon_core` itself. See docs/plugins-toolkit.md."""
