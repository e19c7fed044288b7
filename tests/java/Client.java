import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.net.http.WebSocket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.MessageDigest;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.HexFormat;
import java.util.Random;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.concurrent.SubmissionPublisher;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/**
 * Prints one line for each scenario. Arguments: BASE_URL [CA_PEM_FILE [no-expect]].
 *
 * <p>Results leave out port, time, scheme and HTTP version, so that a run through the proxy can be
 * compared with a direct one.
 */
public final class Client {
    private static final String CHAT_PATH = "/webroot/decision/v5/api/ai/conversation/ask";
    // Escaped, because Java 17 reads a source file in the locale's charset.
    private static final String QUESTION = "\u4e3a\u4ec0\u4e48\u9500\u552e\u989d\u4e0b\u964d";
    private static final String FILE_NAME = "\u9500\u552e\u6570\u636e.xlsx";
    private static final byte[] CHAT =
            ("{\"sentence\":{\"query\":\"" + QUESTION + "\"},\"queryType\":\"DataQuery\"}")
                    .getBytes(UTF_8);
    private static final int TIMEOUT_SECONDS = 30;
    private static final int SLOW_PIECES = 36;
    private static final int SLOW_PAUSE_MILLIS = 250;
    private static final ExecutorService THREADS = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task);
        // A scenario that hangs must not keep the process alive.
        thread.setDaemon(true);
        return thread;
    });

    private final PrintStream out = new PrintStream(System.out, true, UTF_8);
    private final String base;
    private final HttpClient http;
    private final boolean mayExpect;

    private Client(String base, SSLContext tls, boolean mayExpect) {
        this.mayExpect = mayExpect;
        this.base = base;
        http = HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).sslContext(tls).build();
    }

    public static void main(String[] args)
            throws IOException, GeneralSecurityException, InterruptedException {
        if (args.length < 1 || args.length > 3) {
            System.err.println("usage: Client BASE_URL [CA_PEM_FILE [no-expect]]");
            System.exit(2);
        }
        SSLContext tls = args.length >= 2 ? trusting(Path.of(args[1])) : SSLContext.getDefault();
        new Client(args[0].replaceFirst("/$", ""), tls, args.length < 3).runAll();
    }

    private void runAll() throws InterruptedException {
        byte[] large = bytes(8 << 20);
        Future<String> slow = THREADS.submit(this::uploadSlowly);

        run("chat", () -> send(chat(sized(CHAT))));
        run("chat-charset", () -> send(chat(sized(CHAT)).header("Content-Encoding", "UTF-8")));
        run("chat-chunked", () -> send(chat(unsized(CHAT))));
        run("chat-expect", () -> send(chat(sized(CHAT)).expectContinue(mayExpect)));
        run("upload", () -> upload(sized(large)));
        run("upload-chunked", () -> upload(unsized(large)));
        run("upload-form", this::uploadForm);
        report("upload-slow", slow);
        run("redirect", this::redirect);
        run("events", this::events);
        run("download", this::download);
        run("websocket", this::websocket);
    }

    private void run(String name, Callable<String> scenario) throws InterruptedException {
        report(name, THREADS.submit(scenario));
    }

    // The timeout is on the whole scenario, because HttpClient's own doesn't cover response bodies.
    private void report(String name, Future<String> scenario) throws InterruptedException {
        String result;
        try {
            result = scenario.get(TIMEOUT_SECONDS, TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            result = "FAILED " + e.getCause();
        } catch (TimeoutException e) {
            scenario.cancel(true);
            result = "FAILED " + e;
        }
        out.println(name + "\t" + result.replaceAll("\\R", "\\\\n"));
    }

    private String upload(BodyPublisher body) throws IOException, InterruptedException {
        return send(post("/upload", "application/octet-stream", body));
    }

    private String uploadForm() throws IOException, InterruptedException {
        String head = "--boundary\r\n"
                + "Content-Disposition: form-data; name=\"note\"\r\n\r\n"
                + QUESTION + "\r\n"
                + "--boundary\r\n"
                + "Content-Disposition: form-data; name=\"file\"; "
                + "filename=\"" + FILE_NAME + "\"\r\n"
                + "Content-Type: application/octet-stream\r\n\r\n";
        BodyPublisher body = BodyPublishers.concat(
                BodyPublishers.ofString(head),
                sized(bytes(2 << 20)),
                BodyPublishers.ofString("\r\n--boundary--\r\n"));
        return send(post("/form", "multipart/form-data; boundary=boundary", body));
    }

    // Pieces come from a thread of their own: a sleeping InputStream would block a thread of
    // HttpClient's, and could hold back the piece before.
    private String uploadSlowly() throws IOException, InterruptedException {
        Flow.Publisher<ByteBuffer> body = subscriber -> THREADS.execute(() -> trickle(subscriber));
        return send(post("/chat/upload", "application/json", BodyPublishers.fromPublisher(body)));
    }

    private static void trickle(Flow.Subscriber<? super ByteBuffer> subscriber) {
        try (var pieces = new SubmissionPublisher<ByteBuffer>(THREADS, Flow.defaultBufferSize())) {
            pieces.subscribe(subscriber);
            pieces.submit(UTF_8.encode("{\"data\":\""));
            for (int i = 0; i < SLOW_PIECES; i++) {
                Thread.sleep(SLOW_PAUSE_MILLIS);
                pieces.submit(UTF_8.encode("0123456789abcdef"));
            }
            pieces.submit(UTF_8.encode("\"}"));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private String redirect() throws IOException, InterruptedException {
        var response = http.send(request("/redirect").build(), BodyHandlers.discarding());
        String location = response.headers().firstValue("Location").orElse("no Location");
        if (!location.startsWith(base + "/")) {
            // Following it would reach a server that isn't under test.
            return response.statusCode() + " " + location + " not followed";
        }
        String path = location.substring(base.length());
        return response.statusCode() + " BASE" + path + " then " + send(request(path));
    }

    private String events() throws IOException, InterruptedException {
        var response = http.send(request("/events").build(), BodyHandlers.ofInputStream());
        StringJoiner events = new StringJoiner("; ");
        try (var lines = new BufferedReader(new InputStreamReader(response.body(), UTF_8))) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                if (!line.isEmpty()) {
                    events.add(line);
                }
                if (line.equals("data: 1")) {
                    send(request("/events/next").POST(BodyPublishers.noBody()));
                }
            }
        }
        return response.statusCode() + " " + events;
    }

    private String download() throws IOException, InterruptedException, GeneralSecurityException {
        var response = http.send(request("/download").build(), BodyHandlers.ofByteArray());
        return response.statusCode() + " " + lengthAndHash(response.body());
    }

    private String websocket()
            throws InterruptedException, ExecutionException, GeneralSecurityException {
        Echoes echoes = new Echoes();
        URI uri = URI.create(base.replaceFirst("^http", "ws") + "/socket");
        WebSocket socket = http.newWebSocketBuilder().buildAsync(uri, echoes).get();
        try {
            socket.sendText(QUESTION, true).get();
            String text = echoes.text.get();
            socket.sendBinary(ByteBuffer.wrap(bytes(200_000)), true).get();
            String binary = lengthAndHash(echoes.binary.get());
            socket.sendClose(WebSocket.NORMAL_CLOSURE, "done").get();
            return "text " + text + "; binary " + binary + "; close " + echoes.closeCode.get();
        } finally {
            socket.abort();
        }
    }

    private static final class Echoes implements WebSocket.Listener {
        private final CompletableFuture<String> text = new CompletableFuture<>();
        private final CompletableFuture<byte[]> binary = new CompletableFuture<>();
        private final CompletableFuture<Integer> closeCode = new CompletableFuture<>();
        private final StringBuilder textSoFar = new StringBuilder();
        private final ByteArrayOutputStream binarySoFar = new ByteArrayOutputStream();

        @Override
        public CompletionStage<?> onText(WebSocket socket, CharSequence data, boolean last) {
            textSoFar.append(data);
            if (last) {
                text.complete(textSoFar.toString());
            }
            socket.request(1);
            return null;
        }

        @Override
        public CompletionStage<?> onBinary(WebSocket socket, ByteBuffer data, boolean last) {
            byte[] piece = new byte[data.remaining()];
            data.get(piece);
            binarySoFar.writeBytes(piece);
            if (last) {
                binary.complete(binarySoFar.toByteArray());
            }
            socket.request(1);
            return null;
        }

        @Override
        public CompletionStage<?> onClose(WebSocket socket, int code, String reason) {
            closeCode.complete(code);
            // An echo that is still awaited will never come.
            onError(socket, new IOException("closed early with " + code));
            return null;
        }

        @Override
        public void onError(WebSocket socket, Throwable error) {
            text.completeExceptionally(error);
            binary.completeExceptionally(error);
            closeCode.completeExceptionally(error);
        }
    }

    private HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(URI.create(base + path));
    }

    private HttpRequest.Builder post(String path, String type, BodyPublisher body) {
        return request(path).header("Content-Type", type).POST(body);
    }

    private HttpRequest.Builder chat(BodyPublisher body) {
        return post(CHAT_PATH, "application/json", body);
    }

    private String send(HttpRequest.Builder request) throws IOException, InterruptedException {
        HttpResponse<String> response = http.send(request.build(), BodyHandlers.ofString(UTF_8));
        return response.statusCode() + " " + response.body();
    }

    private static BodyPublisher sized(byte[] body) {
        return BodyPublishers.ofByteArray(body);
    }

    private static BodyPublisher unsized(byte[] body) {
        return BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(body));
    }

    private static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }

    private static String lengthAndHash(byte[] bytes) throws GeneralSecurityException {
        byte[] hash = MessageDigest.getInstance("SHA-256").digest(bytes);
        return bytes.length + " " + HexFormat.of().formatHex(hash);
    }

    private static SSLContext trusting(Path pem) throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null, null);
        CertificateFactory factory = CertificateFactory.getInstance("X.509");
        try (InputStream in = Files.newInputStream(pem)) {
            for (Certificate certificate : factory.generateCertificates(in)) {
                store.setCertificateEntry("ca" + store.size(), certificate);
            }
        }
        var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        return context;
    }
}
