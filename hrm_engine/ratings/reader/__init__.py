"""Bytes to a table, the table to roles, and the roles to a row per rating."""
