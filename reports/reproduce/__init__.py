"""The paper's experiments: the work behind them, its store, and their tables, figures and page."""
