# Model-written. The customers are those of Keepword's own conversation tests.
name: several questions at once
turns:
  - say: Shop ơi sơ mi linen còn màu gì, giá sao, mình 53kg thì mặc size nào?
    expect: {reply_has: [329, xanh]}
  - say: Lấy chị màu be nhé
  - say: Thảo, 0905 550 112, 18 Lê Duẩn, Đà Nẵng. Mà bao lâu thì nhận được, không vừa có đổi được không em?
    expect: {reply_has: 7 ngày, succeeded: []}
  - say: Đúng rồi em
end:
  orders:
    - {status: placed, items: [{product: Sơ mi linen Nắng, variant: Be / M}]}
---
name: side question at the confirmation
turns:
  - say: ao thun den size M con ko shop
    expect: {reply_has: Áo thun Mây}
  - say: 2 cai, gui ve 45 tran phu hue, sdt 0935550147
    expect: {reply_has: 358, succeeded: []}
  - say: uh ma nhan hang co dc mo ra coi truoc k
    expect: {succeeded: []}
  - say: ship bn tien
    expect: {reply_has: 25, succeeded: []}
  - say: dc r chot di e
end:
  orders:
    - {status: placed, items: [{product: Áo thun Mây, variant: Đen / M, quantity: 2}]}
---
name: short of free shipping
turns:
  - say: quần ống rộng bn v shop, có freeship k
    expect: {reply_has: [365, 500]}
  - say: có món gì nhỏ nhỏ cho đủ k e
  - say: ok lấy quần kem S vs cái khăn. 0915550163, 7 Nguyễn Huệ, Quy Nhơn
    expect: {reply_has: 510, succeeded: []}
  - say: chuẩn r nha
end:
  orders:
    - {status: placed, items: [{product: Quần ống rộng Gió, variant: Kem / S}, {product: Khăn lụa Sương}]}
---
name: out of stock
turns:
  - say: cho minh 1 vay hoa do size M, giao 102 hung vuong tam ky, 0775550189
    expect: {reply_has: hết, succeeded: []}
  - say: khi nao mau do ve lai
  - say: thoi lay vang cung dc
    expect: {reply_has: 459}
  - say: uk
  - say: ok vay la dat xong r dung k
end:
  orders:
    - {status: placed, items: [{product: Váy hoa Hạ, variant: Vàng / M}]}
---
name: unclear yes
turns:
  - say: e oi ban c 1 cai khan lua
  - say: 0985550121, 3 bach dang da nang
    expect: {reply_has: 145, succeeded: []}
  - say: de c coi da
    expect: {succeeded: []}
  - say: chac la dc
    expect: {succeeded: []}
  - say: dong y
end:
  orders:
    - {status: placed, items: [{product: Khăn lụa Sương}]}
