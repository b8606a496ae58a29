"""Every GraphQL document that is sent to Shopify. Page sizes keep each under its limit of 1,000 points."""

_MORE = "pageInfo { hasNextPage endCursor }"
_MONEY = "{ presentmentMoney { amount currencyCode } }"
_ERRORS = "userErrors { message }"
_VARIANTS = f"""nodes {{
  legacyResourceId sku price compareAtPrice availableForSale inventoryQuantity inventoryPolicy
  inventoryItem {{ tracked }} selectedOptions {{ name value }}
}} {_MORE}"""
_HEADING = "legacyResourceId title status productType category { name }"
_PRODUCT = f"""{_HEADING} descriptionHtml onlineStoreUrl requiresSellingPlan
  featuredMedia {{ preview {{ image {{ url }} }} }} variants(first: 10) {{ {_VARIANTS} }}"""
_LINE = f"title variantTitle sku quantity originalUnitPriceSet {_MONEY}"
_ADDRESS = """shippingAddress {
  firstName lastName company phone address1 address2 city provinceCode zip countryCodeV2
}"""
_BUYER = f"legacyResourceId name email phone customer {{ legacyResourceId }} {_ADDRESS}"

SHOP = "query { shop { name shopAddress { countryCodeV2 } primaryDomain { url } } }"
SCOPES = "query { currentAppInstallation { accessScopes { handle } } }"
POLICIES = "query { shop { shopPolicies { title body url } } }"
PAGES = f"""query ($after: String) {{
  pages(first: 50, after: $after) {{ nodes {{ title handle body isPublished }} {_MORE} }}
}}"""

HEADINGS = f"""query ($after: String) {{
  products(first: 250, after: $after, query: "status:active") {{ nodes {{ {_HEADING} }} {_MORE} }}
}}"""
CATALOGUE = f"""query ($after: String) {{
  shop {{ currencyCode }}
  products(first: 25, after: $after, query: "status:active") {{ nodes {{ {_PRODUCT} }} {_MORE} }}
}}"""
PRODUCTS_AT_ONCE = 25
PRODUCTS = f"""query ($ids: [ID!]!) {{
  shop {{ currencyCode }} nodes(ids: $ids) {{ ... on Product {{ {_PRODUCT} }} }}
}}"""
VARIANTS = f"""query ($id: ID!, $after: String) {{
  product(id: $id) {{ variants(first: 250, after: $after) {{ {_VARIANTS} }} }}
}}"""
SKUS = """query ($search: String!) {
  productVariants(first: 20, query: $search) { nodes { sku product { legacyResourceId } } }
}"""

ORDERS = f"""query ($search: String) {{
  orders(first: 50, query: $search, sortKey: CREATED_AT, reverse: true) {{ nodes {{ {_BUYER} }} }}
}}"""
MAX_PARCELS = 20  # Their list has no pages, so one more is asked for, to tell whether it was cut.
ORDER = f"""query ($id: ID!) {{ order(id: $id) {{
  {_BUYER} createdAt cancelledAt displayFinancialStatus displayFulfillmentStatus returnStatus
  totalPriceSet {_MONEY} currentTotalPriceSet {_MONEY} totalReceivedSet {_MONEY} totalRefundedSet {_MONEY}
  lineItems(first: 100) {{ nodes {{ {_LINE} currentQuantity }} {_MORE} }}
  fulfillments(first: {MAX_PARCELS + 1}) {{
    status displayStatus deliveredAt trackingInfo {{ company number url }}
  }}
}} }}"""
CANCEL = """mutation ($id: ID!) {
  orderCancel(
    orderId: $id, reason: CUSTOMER, restock: true, notifyCustomer: true,
    refundMethod: { originalPaymentMethodsRefund: false }
  ) { job { id done } userErrors: orderCancelUserErrors { message } }
}"""
JOB = "query ($id: ID!) { job(id: $id) { id done } }"
UPDATE = f"mutation ($input: OrderInput!) {{ orderUpdate(input: $input) {{ order {{ id }} {_ERRORS} }} }}"

CALCULATE = f"""mutation ($input: DraftOrderInput!) {{ draftOrderCalculate(input: $input) {{
  calculatedDraftOrder {{
    totalPriceSet {_MONEY} totalDiscountsSet {_MONEY} totalTaxSet {_MONEY} taxesIncluded
    lineItems {{ requiresShipping variant {{ legacyResourceId }} originalUnitPriceSet {_MONEY} }}
    platformDiscounts {{ code }} alerts {{ severity title }} warnings {{ message }}
    availableShippingRates {{ handle price {{ amount currencyCode }} }}
  }}
  {_ERRORS}
}} }}"""
CREATE = f"""mutation ($input: DraftOrderInput!) {{
  draftOrderCreate(input: $input) {{ draftOrder {{ legacyResourceId }} {_ERRORS} }}
}}"""
# Without `paymentPending`, the order would be marked as paid. Its replacement needs a further permission.
COMPLETE = f"""mutation ($id: ID!) {{
  draftOrderComplete(id: $id, paymentPending: true) {{ draftOrder {{ legacyResourceId }} {_ERRORS} }}
}}"""
DRAFT = f"""query ($id: ID!) {{ draftOrder(id: $id) {{
  {_BUYER} createdAt status ready invoiceUrl tags order {{ legacyResourceId }} totalPriceSet {_MONEY}
  lineItems(first: 100) {{ nodes {{ {_LINE} }} {_MORE} }}
}} }}"""
DRAFTS = """query ($search: String!) {
  draftOrders(first: 5, query: $search, reverse: true) { nodes { legacyResourceId tags } }
}"""

_SENT_LINE = f"quantity fulfillmentLineItem {{ id lineItem {{ {_LINE} }} }}"
RETURNABLE = f"""query ($id: ID!) {{ returnableFulfillments(orderId: $id, first: 6) {{
  nodes {{ returnableFulfillmentLineItems(first: 30) {{ nodes {{ {_SENT_LINE} }} {_MORE} }} }} {_MORE}
}} }}"""
RETURNS = f"""query ($id: ID!) {{ order(id: $id) {{ returns(first: 5, reverse: true) {{ nodes {{
  status createdAt
  returnLineItems(first: 30) {{ nodes {{ customerNote ... on ReturnLineItem {{ {_SENT_LINE} }} }} {_MORE} }}
}} {_MORE} }} }} }}"""
REQUEST_RETURN = f"""mutation ($input: ReturnRequestInput!) {{
  returnRequest(input: $input) {{ return {{ id }} {_ERRORS} }}
}}"""
