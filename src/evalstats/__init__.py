"""evalstats"""
