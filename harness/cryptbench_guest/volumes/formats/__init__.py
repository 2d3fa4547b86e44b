"""The on-disk formats of TrueCrypt and VeraCrypt."""
