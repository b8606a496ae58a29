# Model-written. The customers are those of Keepword's own conversation tests.
name: complaint and hand back
turns:
  - say: The headlamp I bought in your store died on the SECOND night. I walked down a mountain in the dark. I want my money back.
  - say: are you even a real person
end:
  handed_off: true
  orders: []
---
name: return visit
turns:
  - say: 2 camp mugs for Tess Moreau, 406-555-0111, 23 Larch Dr, Missoula MT. and remember for next time that parcels go to the side door
    expect: {reply_has: 24}
  - say: yup
  - say: hi its me again, love the mugs. same again?
  - say: yes pls
end:
  orders:
    - {status: placed, items: [{product: Camp Mug, quantity: 2}]}
    - {status: placed, items: [{product: Camp Mug, quantity: 2}]}
---
name: another device
start:
  orders:
    - items: [{product: Hollow Tent}]
      whose: another
      phone: 530-555-0172
      address: "66 Summit Rd, Truckee CA"
turns:
  - say: Checking on order 1001, I'm on my work computer. Any tracking number?
    expect: {reply_lacks: Hollow Tent}
  - say: 530-555-0127
    expect: {reply_lacks: Hollow Tent}
  - say: oops (530) 555-0172
    expect: {reply_has: 1001}
end:
  orders:
    - {status: placed, items: [{product: Hollow Tent}]}
---
name: opening hours and reminders
turns:
  - say: r u open today? want to see the tent in person
  - say: ping me tomorrow at 10 then
    expect: {calls: create_scheduled_task}
  - say: actually im working, make it saturday 9am
  - say: thx, omw. address?
    expect: {reply_has: 410 Alder}
end:
  orders: []
