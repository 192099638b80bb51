# The document and widgets.
