"""Reading CSV tables as people save them."""
