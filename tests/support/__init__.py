"""What tests and benchmarks share: generated scenes, public sets, brokers and simulated fleets."""
