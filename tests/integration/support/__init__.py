"""What the integration tests are built from."""
