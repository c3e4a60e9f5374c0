"""Decides whether two texts are the same item: are they alike, and does what differs matter?"""
