"""`foveal-hub demo`: a broker, a hub and two cameras on one computer."""
