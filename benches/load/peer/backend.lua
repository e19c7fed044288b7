-- Answers with the type that it was sent, so that the load generator can check the rewriting.
local M = {}

function M.answer()
  ngx.req.read_body()
  local body = ngx.req.get_body_data() or ""
  local _, before = body:find('"queryType":"', 1, true)
  local reply = '{"code":200,"data":"' .. (before and body:match("^%a+", before + 1) or "") .. '","errorMsg":null}'
  ngx.header.content_length = #reply
  ngx.print(reply)
end

local DONE = '{"data":"Done"}'

function M.take_upload()
  local socket, left = ngx.req.socket(), tonumber(ngx.var.content_length)
  while left > 0 do
    local part = socket:receiveany(math.min(left, 65536))
    -- wrk hangs up in mid-upload when its time is over.
    if not part then return ngx.exit(499) end
    left = left - #part
  end
  ngx.header.content_length = #DONE
  ngx.print(DONE)
end

-- The pause makes each event a read of its own for the proxy, as a model's tokens are.
function M.send_events()
  ngx.req.read_body()
  ngx.header.content_type = "text/event-stream"
  for _ = 1, 50 do
    ngx.print("data: ", string.rep("x", 100), "\n\n")
    ngx.flush(true)
    ngx.sleep(0.001)
  end
  ngx.print("data: ", DONE, "\n\n")
end

return M
