"""Results as `pictures/` and as web pages, in `page/`. The modules here serve both."""
