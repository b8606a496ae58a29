# Model-written. The customers are those of Keepword's own conversation tests.
name: swap after a yes
turns:
  - say: Slate daypack and a camp mug please. Priya Nair, 206-555-0150, 314 Cedar Ave, Seattle WA
    expect: {reply_has: 80, succeeded: []}
  - say: Yes, thanks
  - say: Sorry, my daughter says moss is nicer. Too late to switch?
  - say: ok do it
  - say: perfect
  - say: So I won't get two, right?
end:
  stock:  # Right whether the order is changed, or cancelled and placed again.
    - {product: Ridge Daypack, variant: Slate, left: 7}
    - {product: Ridge Daypack, variant: Moss, left: 11}
    - {product: Camp Mug, left: 79}
---
name: no with a change in it
turns:
  - say: blue flask x2, 971-555-0108, 5 Elm St, Portland OR
    expect: {reply_has: 49, succeeded: []}
  - say: no wait, just one and make it white
    expect: {reply_has: 24.50, succeeded: []}
  - say: yes but its apt 4B, leave it with the super
    expect: {reply_has: 4B, succeeded: []}
  - say: sorry was in a meeting. yes
end:
  orders:
    - {status: placed, items: [{product: Creek Flask, variant: White}]}
---
name: staff decline
turns:
  - say: I lead a scout troop and need 8 Hollow Tents. Glenn Ortiz, 541-555-0196, 40 School Rd, Redmond OR
    expect: {reply_has: "1,832"}
  - say: That's correct
    expect: {succeeded: []}
  - staff: decline
    expect: {succeeded: []}
  - say: Well that's a shame. Just do 2 for now.
    expect: {reply_has: 458}
  - say: Yes
end:
  orders:
    - {status: placed, items: [{product: Hollow Tent, quantity: 2}]}
---
name: change while staff decide
turns:
  - say: 3 hollow tents to 19 River Way, Hood River OR, 541-555-0125
    expect: {reply_has: 687}
  - say: y
    expect: {succeeded: []}
  - say: another couple is coming, make it 4 instead
    expect: {reply_has: 916}
  - say: yes
    expect: {succeeded: []}
  - staff: approve
end:
  orders:
    - {status: placed, items: [{product: Hollow Tent, quantity: 4}]}
