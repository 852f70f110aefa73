"""The five evaluation scenes. They are frozen: published errors depend on every number here."""
