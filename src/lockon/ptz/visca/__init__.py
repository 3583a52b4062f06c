"""VISCA over IP, from the command lists of Sony (SRG-300H, SRG-X400) and PTZOptics."""
