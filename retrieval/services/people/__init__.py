"""Accounts, roles, tokens and passwords."""
