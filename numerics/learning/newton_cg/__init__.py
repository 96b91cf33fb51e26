"""A smooth loss with several outputs or penalised biases, by an interior-point method with inexact Newton steps."""
