import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.servlet.MultipartConfigElement;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.Part;
import jakarta.websocket.DeploymentException;
import jakarta.websocket.OnMessage;
import jakarta.websocket.server.ServerContainer;
import jakarta.websocket.server.ServerEndpoint;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Random;
import java.util.StringJoiner;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.apache.catalina.Context;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.Wrapper;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;
import org.apache.tomcat.websocket.server.WsSci;

/** A real Tomcat to stand behind the proxy. Arguments: BASE_DIR CONNECTION_TIMEOUT_MS. */
public final class Backend {
    private static final int MIB = 1 << 20;
    private static final int EVENT_TIMEOUT_SECONDS = 20;

    private Backend() {
    }

    public static void main(String[] args)
            throws IOException, LifecycleException, DeploymentException {
        if (args.length != 2) {
            System.err.println("usage: Backend BASE_DIR CONNECTION_TIMEOUT_MS");
            System.exit(2);
        }
        Logger.getLogger("").setLevel(Level.SEVERE);
        String baseDir = Files.createDirectories(Path.of(args[0])).toAbsolutePath().toString();

        Connector connector = new Connector();
        connector.setPort(0);
        connector.setProperty("address", "127.0.0.1");
        connector.setProperty("connectionTimeout", Integer.toString(Integer.parseInt(args[1])));
        connector.setThrowOnFailure(true);

        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(baseDir);
        tomcat.setConnector(connector);

        Context context = tomcat.addContext("", baseDir);
        context.setRequestCharacterEncoding(UTF_8.name());
        context.addServletContainerInitializer(new WsSci(), null);
        Wrapper routes = Tomcat.addServlet(context, "routes", new Routes());
        routes.setMultipartConfigElement(new MultipartConfigElement(""));
        routes.addMapping("/");

        try {
            tomcat.start();
            Object sockets =
                    context.getServletContext().getAttribute(ServerContainer.class.getName());
            ((ServerContainer) sockets).addEndpoint(Echo.class);
            System.out.println(connector.getLocalPort());

            // Stdin closes even if the test is killed, so no server is left behind.
            System.in.transferTo(OutputStream.nullOutputStream());
        } finally {
            tomcat.stop();
            tomcat.destroy();
        }
    }

    @ServerEndpoint("/socket")
    public static final class Echo {
        @OnMessage(maxMessageSize = MIB)
        public String text(String message) {
            return message;
        }

        @OnMessage(maxMessageSize = MIB)
        public byte[] binary(byte[] message) {
            return message;
        }
    }

    private static final class Routes extends HttpServlet {
        private static final long serialVersionUID = 1L;

        private final Semaphore nextEvent = new Semaphore(0);

        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response)
                throws IOException {
            switch (request.getServletPath()) {
                case "/webroot/decision/system/health" -> text(response, "ok");
                case "/redirect" -> redirect(request, response);
                case "/landing" -> text(response, "landed with " + request.getQueryString());
                case "/events" -> events(response);
                case "/download" -> download(response);
                default -> response.sendError(HttpServletResponse.SC_NOT_FOUND);
            }
        }

        @Override
        protected void doPost(HttpServletRequest request, HttpServletResponse response)
                throws IOException, ServletException {
            switch (request.getServletPath()) {
                case "/webroot/decision/v5/api/ai/conversation/ask" ->
                    send(response, "application/json", request.getInputStream().readAllBytes());
                case "/upload", "/chat/upload" ->
                    text(response, lengthAndHash(request.getInputStream()));
                case "/form" -> form(request, response);
                case "/events/next" -> {
                    nextEvent.release();
                    text(response, "ok");
                }
                default -> response.sendError(HttpServletResponse.SC_NOT_FOUND);
            }
        }

        private void events(HttpServletResponse response) throws IOException {
            // A call left over from an earlier stream must not release this one.
            nextEvent.drainPermits();
            response.setContentType("text/event-stream");
            OutputStream out = response.getOutputStream();
            out.write("data: 1\n\n".getBytes(UTF_8));
            out.flush();
            try {
                // A timeout must not look like event 2, or a proxy that buffers could pass.
                boolean called = nextEvent.tryAcquire(EVENT_TIMEOUT_SECONDS, TimeUnit.SECONDS);
                out.write((called ? "data: 2\n\n" : "data: timed out\n\n").getBytes(UTF_8));
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private static void redirect(HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        URI here = URI.create(request.getRequestURL().toString());
        response.sendRedirect(here.resolve("/landing?from=redirect").toString());
    }

    private static void download(HttpServletResponse response) throws IOException {
        byte[] body = new byte[5 * MIB];
        new Random(1).nextBytes(body);
        send(response, "application/octet-stream", body);
    }

    private static void form(HttpServletRequest request, HttpServletResponse response)
            throws IOException, ServletException {
        StringJoiner parts = new StringJoiner("; ");
        for (Part part : request.getParts()) {
            String file = part.getSubmittedFileName() == null ? "-" : part.getSubmittedFileName();
            try (InputStream content = part.getInputStream()) {
                parts.add(part.getName() + " " + file + " " + lengthAndHash(content));
            }
        }
        text(response, parts.toString());
    }

    private static String lengthAndHash(InputStream in) throws IOException {
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            OutputStream sink = new DigestOutputStream(OutputStream.nullOutputStream(), digest);
            long length = in.transferTo(sink);
            return length + " " + HexFormat.of().formatHex(digest.digest());
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    private static void text(HttpServletResponse response, String body) throws IOException {
        send(response, "text/plain; charset=UTF-8", body.getBytes(UTF_8));
    }

    private static void send(HttpServletResponse response, String type, byte[] body)
            throws IOException {
        response.setContentType(type);
        response.setContentLength(body.length);
        response.getOutputStream().write(body);
    }
}
