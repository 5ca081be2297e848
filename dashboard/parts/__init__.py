"""The parts of pages. Each module calls Streamlit, and is named for the page or pages that it serves."""
