"""The program that runs student code. It holds no expected value, score or seed."""
