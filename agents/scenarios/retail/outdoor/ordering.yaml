# Model-written. The customers are those of Keepword's own conversation tests.
name: answers beside the order
turns:
  - say: hey do you have a thermos type thing
    expect: {reply_has: Creek Flask}
  - say: 2 blue pls. Dana Whitlock, 541-555-0142, 77 Juniper Ln, Sisters OR. dishwasher ok? and can i send one back if my husband hates it
    expect: {reply_has: [hand wash, 45], succeeded: []}
  - say: yep looks good
  - say: great, go ahead and order it then
    expect: {succeeded: []}
end:
  orders:
    - {status: placed, items: [{product: Creek Flask, variant: Blue, quantity: 2}]}
---
name: short of free shipping
turns:
  - say: What would the green daypack come to with shipping?
    expect: {reply_has: 74.50}
  - say: ugh ok whats the cheapest thing you have
    expect: {reply_has: Camp Mug}
  - say: fine, both. 208-555-0177, 950 Fort St, Boise ID
    expect: {reply_has: 80, succeeded: []}
  - say: "👍"
end:
  orders:
    - {status: placed, items: [{product: Ridge Daypack, variant: Moss}, {product: Camp Mug}]}
---
name: side questions and an unclear yes
turns:
  - say: one owl headlamp to 12 Pine Ct, Eugene OR. my cell is 458-555-0119
    expect: {reply_has: 34.99, succeeded: []}
  - say: wait does it need batteries
    expect: {reply_has: USB, succeeded: []}
  - say: ok and can I cancel if I find my old one?
    expect: {succeeded: []}
  - say: hmm i guess so
    expect: {succeeded: []}
  - say: yes lol
end:
  orders:
    - {status: placed, items: [{product: Owl Headlamp}]}
---
name: out of stock
turns:
  - say: Do you have the daypack in rust? Also do you sell sleeping bags
    expect: {reply_has: Moss}
  - say: nah only wanted rust. give me 5 pocket stoves though. Omar, 503-555-0164, 2200 Ash St, Salem OR
    expect: {reply_has: 3, succeeded: []}
  - say: sure
    expect: {reply_has: 128.85}
  - say: yes
end:
  orders:
    - {status: placed, items: [{product: Pocket Stove, quantity: 3}]}
---
name: two customers want the last ones
start:
  orders: [{items: [{product: Pocket Stove, quantity: 3}], whose: another}]
turns:
  - say: 2 pocket stoves please, 360-555-0181, 8 Bay Rd, Olympia WA
    expect: {succeeded: []}
  - say: seriously?? ok just 2 mugs then
    expect: {reply_has: 24, succeeded: []}
  - say: k
    expect: {succeeded: []}
  - say: YES
end:
  orders:
    - {status: placed, items: [{product: Pocket Stove, quantity: 3}]}
    - {status: placed, items: [{product: Camp Mug, quantity: 2}]}
---
name: searching beside the order
turns:
  - say: hi, how heavy is the tent? its for a bike trip
    expect: {reply_has: 4 lb}
  - say: sold. 707-555-0159, 4 Dune Rd, Arcata CA. whats the warranty, and do u take paypal
    expect: {reply_has: PayPal, succeeded: []}
  - say: actually how long is shipping
    expect: {reply_has: business day, succeeded: []}
  - say: ok go for it
end:
  orders:
    - {status: placed, items: [{product: Hollow Tent}]}
