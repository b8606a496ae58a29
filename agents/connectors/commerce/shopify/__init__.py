"""Connects to Shopify's Admin GraphQL API."""
