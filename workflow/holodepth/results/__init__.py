"""Errors, tables and figures."""
