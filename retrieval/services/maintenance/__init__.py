"""Looking after the site: status, audits, backups and clean-up."""
