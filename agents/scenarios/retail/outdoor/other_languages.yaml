# Model-written. The customers are those of Keepword's own conversation tests.
name: spanish
turns:
  - say: hola, tienen linternas de cabeza? cuanto cuestan y aguantan la lluvia?
    expect: {reply_has: 34.99}
  - say: me llevo una. Lucía Reyes, 509-555-0138, 300 Maple St, Yakima WA
  - say: y si no me gusta la puedo devolver?
    expect: {reply_has: 45, succeeded: []}
  - say: si, dale
end:
  orders:
    - {status: placed, items: [{product: Owl Headlamp}]}
---
name: french
turns:
  - say: Bonjour, je voudrais deux gourdes blanches. Vous livrez en France ?
  - say: "Oui chez ma soeur : Camille Roux, 18 Oak St, Ashland OR, 541-555-0187"
    expect: {reply_has: 49, succeeded: []}
  - say: oui c'est bon merci
  - say: Super, bonne journée
end:
  orders:
    - {status: placed, items: [{product: Creek Flask, variant: White, quantity: 2}]}
