import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * A fixed amount of work: handles MESSAGES orders, and parses the JSON of each PARSES times.
 * Truth: only what is below Json.parse depends on PARSES.
 */
public class Orders {
    private final Map<String, Long> revenue = new HashMap<>();
    private final int parses;

    Orders(int parses) {
        this.parses = parses;
    }

    static String compose(Random random) {
        StringBuilder text = new StringBuilder("{\"customer\": \"c" + random.nextInt(5000));
        text.append("\", \"items\": [");
        for (int item = 0; item < 12; item++) {
            text.append(item == 0 ? "" : ", ").append("{\"article\": \"article-");
            text.append(random.nextInt(900)).append("\", \"price\": ");
            text.append(random.nextInt(10_000)).append("}");
        }
        return text.append("]}").toString();
    }

    void handle(String message) {
        Map<?, ?> order = null;
        for (int i = 0; i < parses; i++) {
            order = (Map<?, ?>) Json.parse(message);
        }
        List<Map<?, ?>> items = new ArrayList<>();
        ((List<?>) order.get("items")).forEach(item -> items.add((Map<?, ?>) item));
        items.sort((one, other) -> article(one).compareTo(article(other)));
        for (Map<?, ?> item : items) {
            revenue.merge(article(item), (Long) item.get("price"), Long::sum);
        }
    }

    static String article(Map<?, ?> item) {
        return (String) item.get("article");
    }

    public static void main(String[] arguments) {
        Random random = new Random(1);
        String[] messages = new String[256];
        for (int i = 0; i < messages.length; i++) {
            messages[i] = compose(random);
        }
        Orders orders = new Orders(Integer.parseInt(arguments[1]));
        for (int i = Integer.parseInt(arguments[0]); i > 0; i--) {
            orders.handle(messages[i % messages.length]);
        }
    }
}
