package io.fluxstreams.testsupport;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The installed Chromium, headless, driven through chromedriver's WebDriver calls on loopback. */
public final class Chromium implements AutoCloseable {
    public static final String ENTER = "\uE007";
    public static final String ESCAPE = "\uE00C";
    public static final String TAB = "\uE004";
    public static final String DOWN = "\uE015";
    public static final String END = "\uE010";

    /** Held down for the rest of the keys. */
    public static final String CONTROL = "\uE009";

    private static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("browser.patience", 90));
    private static final Pattern STARTED = Pattern.compile("started successfully on port (\\d+)");

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final Process driver;
    private String address = "";

    /** Skips the test if there is no browser or no driver. Everything that they write goes into {@code dir}. */
    public Chromium(Path dir) throws IOException {
        Path browser = installed("chromium", "chromium-browser", "google-chrome");
        Path log = dir.resolve("chromedriver.log");
        ProcessBuilder command = new ProcessBuilder(installed("chromedriver").toString(), "--port=0");
        command.environment().put("XDG_CONFIG_HOME", dir.toString());
        command.environment().put("XDG_CACHE_HOME", dir.toString());
        driver = command.redirectErrorStream(true).redirectOutput(log.toFile()).start();
        try {
            Matcher started = STARTED.matcher("");
            eventually(() -> assertTrue(started.reset(read(log)).find(), "chromedriver has started"));
            address = "http://127.0.0.1:" + started.group(1) + "/session";
            Map<String, Object> wanted = Map.of(
                    "goog:chromeOptions", Map.of("binary", browser.toString(), "args", flags(dir)),
                    "goog:loggingPrefs", Map.of("browser", "SEVERE"));
            JsonNode session = post("", Map.of("capabilities", Map.of("alwaysMatch", wanted)));
            address += "/" + session.get("sessionId").asString();
        } catch (RuntimeException | AssertionError e) {
            close();
            throw e;
        }
    }

    public void open(String url) {
        post("/url", Map.of("url", url));
    }

    /** Runs the body of a function in the page, and returns its result. */
    public JsonNode run(String script, Object... arguments) {
        return post("/execute/sync", Map.of("script", script, "args", arguments));
    }

    /** The text of each element that a selector matches. */
    public List<String> texts(String selector) {
        return run("return [...document.querySelectorAll(arguments[0])].map(node => node.textContent)", selector)
                .valueStream()
                .map(JsonNode::asString)
                .toList();
    }

    public void click(String selector) {
        post(element(selector) + "/click", Map.of());
    }

    public void type(String selector, String keys) {
        post(element(selector) + "/value", Map.of("text", keys));
    }

    /** Types into whatever has the focus. */
    public void press(String keys) {
        String focused = get("/element/active").iterator().next().asString();
        post("/element/" + focused + "/value", Map.of("text", keys));
    }

    /** Touches an element with a finger. */
    public void tap(String selector) {
        point("touch", selector, 1);
    }

    public void doubleClick(String selector) {
        point("mouse", selector, 2);
    }

    /** Waits until the elements that a selector matches have exactly these texts. */
    public void shows(String selector, String... texts) {
        eventually(() -> assertEquals(List.of(texts), texts(selector), selector));
    }

    /** Waits until one of the elements that a selector matches has this in its text. */
    public void mentions(String selector, String part) {
        eventually(() -> {
            List<String> texts = texts(selector);
            assertTrue(
                    texts.stream().anyMatch(text -> text.contains(part)),
                    () -> selector + " does not mention '" + part + "': " + texts);
        });
    }

    /** Waits until a JavaScript expression is true. */
    public void holds(String expression) {
        eventually(() -> assertTrue(run("return Boolean(" + expression + ")").asBoolean(), expression));
    }

    /** Waits until there are such elements, and none is cut short or lies beside the window, which must not scroll sideways. */
    public void showsWhole(String selector) {
        eventually(() -> assertEquals("", run("""
                const nodes = [...document.querySelectorAll(arguments[0])], page = document.documentElement;
                const cut = nodes.find(node => {
                  const {left, right, width} = node.getBoundingClientRect();
                  return width === 0 || left < 0 || right > page.clientWidth
                    || (node instanceof HTMLElement && node.scrollWidth > node.clientWidth + 1);
                });
                return nodes.length === 0 ? "nothing matches" : cut ? "cut: " + cut.textContent
                  : page.scrollWidth > page.clientWidth ? "the page is too wide" : "";
                """, selector).asString(), selector));
    }

    /** Sets the size of the current tab's page, in CSS pixels. */
    public void resize(int width, int height) {
        devTools(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", width < 600));
    }

    /** Opens a tab in front of the others, and returns its handle. */
    public String newTab() {
        String handle = post("/window/new", Map.of("type", "tab")).get("handle").asString();
        switchTo(handle);
        return handle;
    }

    public String currentTab() {
        return get("/window").asString();
    }

    public void switchTo(String tab) {
        post("/window", Map.of("handle", tab));
    }

    public void closeTabsExcept(String tab) {
        for (JsonNode handle : get("/window/handles")) {
            if (!handle.asString().equals(tab)) {
                switchTo(handle.asString());
                send(HttpRequest.newBuilder(URI.create(address + "/window")).DELETE());
            }
        }
        switchTo(tab);
    }

    /** Runs a command of the DevTools protocol in the current tab. */
    public JsonNode devTools(String command, Map<String, ?> parameters) {
        return post("/goog/cdp/execute", Map.of("cmd", command, "params", parameters));
    }

    /** Saves a picture of the page, if {@code -Dbrowser.screenshots} names a directory for it. */
    public void screenshot(String name) {
        String directory = System.getProperty("browser.screenshots");
        if (directory != null) {
            post("/execute/async", Map.of("script", "setTimeout(arguments[0], 300)", "args", List.of()));
            try {
                Files.write(
                        Path.of(directory, name + ".png"),
                        Base64.getDecoder().decode(get("/screenshot").asString()));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** Uncaught errors and breaches of the content security policy since the last call. */
    public List<String> errors() {
        return post("/se/log", Map.of("type", "browser"))
                .valueStream()
                .filter(entry -> !entry.path("source").asString("").equals("network"))
                .map(entry -> entry.get("message").asString())
                .toList();
    }

    @Override
    public void close() {
        List<ProcessHandle> started = Stream.concat(driver.descendants(), Stream.of(driver.toHandle()))
                .toList();
        try {
            if (!address.isEmpty() && !address.endsWith("/session")) {
                send(HttpRequest.newBuilder(URI.create(address)).DELETE());
            }
        } finally {
            started.forEach(ProcessHandle::destroyForcibly);
            driver.onExit().join();
        }
    }

    private static void eventually(Runnable assertion) {
        long start = System.nanoTime();
        while (true) {
            try {
                assertion.run();
                return;
            } catch (AssertionError e) {
                if (System.nanoTime() - start > PATIENCE.toNanos()
                        || Thread.currentThread().isInterrupted()) {
                    throw e;
                }
                LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
            }
        }
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void point(String device, String selector, int times) {
        JsonNode target = run("""
                const node = document.querySelector(arguments[0]);
                node.scrollIntoView({block: "nearest", inline: "nearest"});
                return node;
                """, selector);
        List<Object> steps = new ArrayList<>(List.of(Map.of("type", "pointerMove", "origin", target, "x", 0, "y", 0)));
        for (int i = 0; i < times; i++) {
            steps.add(Map.of("type", "pointerDown", "button", 0));
            steps.add(Map.of("type", "pointerUp", "button", 0));
        }
        Map<String, Object> pointer =
                Map.of("type", "pointer", "id", device, "parameters", Map.of("pointerType", device), "actions", steps);
        post("/actions", Map.of("actions", List.of(pointer)));
    }

    private JsonNode get(String path) {
        return send(HttpRequest.newBuilder(URI.create(address + path)));
    }

    private String element(String selector) {
        JsonNode found = post("/element", Map.of("using", "css selector", "value", selector));
        return "/element/" + found.iterator().next().asString();
    }

    private JsonNode post(String path, Object body) {
        return send(HttpRequest.newBuilder(URI.create(address + path))
                .POST(HttpRequest.BodyPublishers.ofByteArray(JsonMapper.shared().writeValueAsBytes(body))));
    }

    private JsonNode send(HttpRequest.Builder request) {
        try {
            HttpResponse<String> response =
                    http.send(request.timeout(Duration.ofMinutes(2)).build(), HttpResponse.BodyHandlers.ofString());
            if (response.statusCode() != 200) {
                throw new IllegalStateException("chromedriver answered " + response.body());
            }
            return JsonMapper.shared().readTree(response.body()).get("value");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    private static List<String> flags(Path dir) {
        List<String> flags = new ArrayList<>(List.of(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--window-size=1280,800",
                "--user-data-dir=" + dir.resolve("profile")));
        if (System.getProperty("user.name").equals("root")) {
            flags.add("--no-sandbox");
        }
        return flags;
    }

    /** Skips the test unless one of these programs is installed. */
    public static Path installed(String... names) {
        return Stream.of(names)
                .flatMap(name -> Pattern.compile(File.pathSeparator)
                        .splitAsStream(System.getenv().getOrDefault("PATH", ""))
                        .map(directory -> Path.of(directory, name)))
                .filter(Files::isExecutable)
                .findFirst()
                .orElseGet(() -> abort("This is not tested: " + names[0] + " is not on the PATH."));
    }
}
