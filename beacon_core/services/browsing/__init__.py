"""What `beacon_core.browse` gives, one subject a module. Stored text leaves here through today's redactors."""
