"""Still pictures and GIFs. Only this folder imports matplotlib, which is slow to load."""
