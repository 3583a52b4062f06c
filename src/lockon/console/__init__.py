"""The web page from which an operator watches, steers and chooses."""
