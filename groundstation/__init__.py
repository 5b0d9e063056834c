"""The ground station: the store, the HTTP API and the operator's page."""
