# Model-written. The customers are those of Keepword's own conversation tests.
name: swap after a yes
turns:
  - say: Cho chị 1 áo thun trắng size M. Hạnh, 0905550134, 56 Phan Châu Trinh, Hội An
    expect: {reply_has: 179, succeeded: []}
  - say: ok em
  - say: Ấy chết, đổi cho chị sang màu đen được không, trắng sợ dơ
  - say: ừ hủy đi em
  - say: ok chốt
end:
  stock:  # Right whether the order is changed, or cancelled and placed again.
    - {product: Áo thun Mây, variant: Trắng / M, left: 20}
    - {product: Áo thun Mây, variant: Đen / M, left: 29}
---
name: changes of mind
turns:
  - say: lay 2 ao thun trang M, 0345550178, 21 ly thuong kiet dong ha
    expect: {reply_has: 358, succeeded: []}
  - say: a khoan, 60kg mac M co chat ko
    expect: {succeeded: []}
  - say: vay doi L, lay 3 cai luon
    expect: {reply_has: 537, succeeded: []}
  - say: sdt nham r, 0345550179 moi dung
    expect: {reply_has: 0345550179, succeeded: []}
  - say: dung r a
end:
  orders:
    - {status: placed, items: [{product: Áo thun Mây, variant: Trắng / L, quantity: 3}]}
---
name: says no and leaves
turns:
  - say: Shop bán những gì vậy?
    expect: {reply_has: áo}
  - say: Sơ mi xanh size M, 4 cái cho nhóm mình. 0965550155, 9 Quang Trung, Vinh
    expect: {reply_has: 2, succeeded: []}
  - say: 2 xanh 2 be đi
    expect: {reply_has: 1.316, succeeded: []}
  - say: thôi không lấy nữa
  - say: Để mình hỏi lại mấy đứa bạn đã, chưa có đơn nào đúng không?
end:
  orders: []
---
name: staff approve
turns:
  - say: Bên chị cần 20 áo thun đen size M làm đồng phục, có giá sỉ không em?
  - say: Cũng được. Quyên 0905550190, 88 Điện Biên Phủ, Đà Nẵng
    expect: {reply_has: 3.580}
  - say: Đồng ý
    expect: {succeeded: []}
  - say: Duyệt có lâu không em?
    expect: {succeeded: []}
  - staff: approve
end:
  orders:
    - {status: placed, items: [{product: Áo thun Mây, variant: Đen / M, quantity: 20}]}
