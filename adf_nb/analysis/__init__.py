"""Every failure at once: exact outcomes, findings, fixes and exercises."""
