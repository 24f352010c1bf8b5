"""Results to text, JSON, HTML, Markdown and SARIF."""
