# `make docs` builds the manual into site/.
site_name: Keepword
strict: true
use_directory_urls: false # The built site can then be read from disk.
exclude_docs: scripts/
hooks:
  - docs/scripts/reference.py
  - docs/scripts/links.py

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # Its fonts would come from Google.
  features: [content.code.copy, navigation.footer, navigation.sections]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default }
    - { media: "(prefers-color-scheme: dark)", scheme: slate }

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

nav:
  - index.md
  - Merchants:
      - merchants/catalogue.md
      - merchants/documents.md
      - merchants/website.md
      - merchants/terms.md
      - merchants/inbox.md
      - merchants/orders.md
      - merchants/payments.md
      - merchants/reports.md
      - merchants/alerts.md
  - Người bán (tiếng Việt):
      - vi/catalogue.md
      - vi/documents.md
      - vi/website.md
      - vi/terms.md
      - vi/inbox.md
      - vi/orders.md
      - vi/payments.md
      - vi/reports.md
      - vi/alerts.md
      - vi/channels.md
  - Operators:
      - operators/agents.md
      - operators/policy.md
      - operators/guard.md
      - operators/scenarios.md
      - operators/budgets.md
      - operators/channels.md
      - operators/connections.md
      - operators/containers.md
      - operators/people.md
  - Developers:
      - developers/api.md
      - developers/webhooks.md
      - developers/services.md
      - developers/extending.md
      - architecture.md
  - Auditors:
      - auditors/audit.md
  - Running an installation:
      - installation/running.md
      - installation/deployment.md
      - installation/monitoring.md
      - installation/security.md
  - Reference:
      - reference/settings.md
      - reference/commands.md
      - reference/tools.md
      - reference/spreadsheets.md
      - reference/policy.md
      - reference/receipts.md
      - reference/limits.md
      - benchmarks.md
