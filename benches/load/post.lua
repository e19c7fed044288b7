-- For wrk: posts a file's bodies in turn, and checks the answers.
--
-- Each line is the type that is due, a tab and a body. ROUND in a body becomes a five-digit number
-- that rises with each pass through the file. wrk doesn't tell which request an answer is to, so the
-- check is that the answers of each type add up, less the requests in flight at the end.
-- luacheck: globals wrk setup init request response done owed

local threads, lines, sent, first_round = {}, {}, 0, 0
owed = {}

function setup(thread)
  threads[#threads + 1] = thread
end

function init(args)
  first_round = tonumber(args[2])
  wrk.headers["Content-Type"] = "application/json"
  for line in io.lines(args[1]) do
    local due, body = line:match("^(%a+)\t(.*)$")
    local whole = wrk.format("POST", nil, nil, body)
    local at = whole:find("ROUND", 1, true)
    local head, tail = at and whole:sub(1, at - 1), at and whole:sub(at + #"ROUND")
    lines[#lines + 1] = { due = due, head = head or whole, tail = tail }
  end
end

function request()
  local line, round = lines[sent % #lines + 1], first_round + math.floor(sent / #lines)
  sent = sent + 1
  owed[line.due] = (owed[line.due] or 0) + 1
  return line.tail and string.format("%s%05d%s", line.head, round, line.tail) or line.head
end

function response(_, _, body)
  local got = body:match('"data":"(%a+)"') or "nothing"
  owed[got] = (owed[got] or 0) - 1
end

function done(summary, latency)
  local errors, unanswered, surplus = summary.errors, 0, 0
  for _, count in pairs(threads[1]:get("owed")) do
    unanswered, surplus = unanswered + math.max(count, 0), surplus + math.max(-count, 0)
  end
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  print("RESULT", summary.requests, summary.duration, latency:percentile(99), failed + surplus, unanswered)
end
